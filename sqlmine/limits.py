"""The stated limits. Input past one is refused."""

MAX_BASKETS = 2**31 - 2  # counts are 32-bit inside the kernels
MAX_ITEMS = 2**30
MAX_BASKET_LENGTH = 1_000_000
MAX_PARTITIONS = 4096
MAX_BOUNDS_LENGTH = 20  # support_bounds looks at every subset of a pattern
MAX_FINDING_SIZE = 20  # so does the score of a finding
MAX_FINDING_GROUPS = 2**25  # a stratum's key has the group's number in it
