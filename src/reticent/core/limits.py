"""Every limit on the size of input, in one place. `docs/limits.md` explains them."""

MAX_ROWS = 2**31 - 1
MAX_COLUMNS = 20_000
MAX_SETTINGS_BYTES = 4 * 2**20
MAX_HIERARCHY_LEVELS = 64
MAX_HIERARCHY_LEAVES = 5_000_000
MAX_QUASI_COLUMNS = 500
MAX_PROVABLE_NODES = 2**23
