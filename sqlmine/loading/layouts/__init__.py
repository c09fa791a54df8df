"""What is a basket, and what is an item. Each layout's file has its evidence and its SQL; `recognise` chooses."""
