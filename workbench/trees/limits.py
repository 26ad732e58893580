"""How much the readers take. Past a limit they refuse at once, naming it."""

MAX_FILE_BYTES = 2**30  # once unpacked; EWT train is 14 MB
MAX_WORKBOOK_BYTES = 512 * 2**20  # likewise; XML is far slower to read
MAX_LINE_BYTES = 16 * 2**20  # a bracketed tree is often one line
MAX_LINES = 30_000_000
MAX_SENTENCES = 2_000_000  # in one file; each takes a kilobyte or so, however short
MAX_NODES = 1_000_000  # in one tree, however deep
MAX_SENTENCE_CHARACTERS = 131_072  # of raw text; the csv module has the same limit on a cell
MAX_TABLE_CELLS = 20_000_000
MAX_TABLE_COLUMNS = 16_384  # as in Excel
MAX_SKIPPED = 100_000  # with more bad sentences than this, the file is in some other format
