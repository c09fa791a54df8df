"""The covers of a projection, each `Job.width` words long, and counting what two of them share."""

from sqlmine.kernels.findings.layout import Job
from sqlmine.kernels.findings.profiles import Entries, Rows, extend_profile, tally_of
from sqlmine.kernels.support.bits import without_lowest_bit
from sqlmine.kernels.support.compiling import step
from sqlmine.kernels.support.machine import View, lowest_bit, popcount, view


@step
def cover_of(job: Job, covers: View, slot: int) -> View:
    return view(covers, slot * job.width)


@step
def first_head_slot(job: Job, depth: int) -> int:
    """The heads' covers follow the slots'. That of depth d has d + 1: see `head_cover`."""
    return job.slots + depth * (depth + 1) // 2


@step
def head_cover(job: Job, covers: View, without: int) -> View:
    """The cover of the head without the slot that it gained at depth `without`, or of all of it for 0."""
    return cover_of(job, covers, first_head_slot(job, job.depth) + without)


@step
def count_both(job: Job, first: View, second: View) -> int:
    count, word = 0, 0
    while word < job.width:
        count, word = count + popcount(first[word] & second[word]), word + 1
    return count


@step
def tally_both(job: Job, first: View, second: View, targets: View) -> int:
    tally, word = 0, 0
    while word < job.width:
        tally, word = tally + tally_of(first[word] & second[word], targets[word]), word + 1
    return tally


@step
def profile_both(job: Job, first: View, second: View, rows: Rows, out: Entries) -> int:
    """Write the profile of the rows in both covers, and return its length."""
    length = 0
    for word in range(job.width):
        length = extend_profile(out, 0, length, rows, word, first[word] & second[word])
    job.fuel -= job.width + 10 * length
    return length


@step
def new_customers(job: Job, rows: Rows, last_visits: View, word: int, bits: int) -> int:
    """Count the customers of these rows that the present `Job.visit` has not met yet."""
    if not job.has_customers:
        return popcount(bits)
    customers, visit = 0, job.visit
    while bits:
        customer, bits = rows.customers[64 * word + lowest_bit(bits)], without_lowest_bit(bits)
        customers += (customer < 0) | (last_visits[customer + 1] != visit)
        last_visits[customer + 1] = visit
    return customers


@step
def count_customers(job: Job, first: View, second: View, rows: Rows, last_visits: View) -> int:
    """Count the customers of the target baskets in both covers."""
    job.visit, customers = job.visit + 1, 0
    for word in range(job.width):
        customers += new_customers(job, rows, last_visits, word, first[word] & second[word] & rows.targets[word])
    job.fuel -= 3 * customers
    return customers
