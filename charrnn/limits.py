"""Sizes past which input is refused. docs/data.md and docs/sampling.md state them."""

MIN_CHARS = 100
MAX_CORPUS_BYTES = 4 * 2**30  # after decompression
MAX_ITEM_CHARS = 10_000_000  # a bacterial genome fits
MAX_VOCABULARY = 65_000  # ids are 16-bit
MAX_LABELS, MAX_LABEL_CHARS = 200_000, 200
MAX_SYMBOLS_IN_NAMES = 500  # with more, a list's triples are not kept
MAX_JSON_DEPTH = 200
MAX_CONFIG_BYTES = 2**20

MAX_LAYERS = 16
MAX_NGRAM = 12
MAX_UNITS = 8192
MAX_PARAMETERS = 250_000_000
MAX_STEP_CHARS = 2**22  # batch_size × seq_len
MAX_CHECKPOINT_BYTES = 8 * 2**30

MAX_PATTERN_WAYS = 50_000  # in which an automaton can take one character
MAX_PATTERN_REPEATS = 100_000  # what its counted repeats add, if it is beyond an automaton
MAX_WORD_CHARS, MAX_MENTIONS = 200, 100  # for --avoid and --mention
MAX_CHARS_PAST_LENGTH = 20_000  # for --end
MAX_PAGE_CHARS = 10_000
MAX_PAGE_VALUES = 40_000_000  # characters × layers × units × quantities
MAX_REACH = 1_000_000  # of the pointer
