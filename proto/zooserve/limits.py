"""The most that one call may bring or ask for. Each is set above what real callers send."""

# After decompression. A server may set its own.
MAX_MESSAGE_BYTES = 64 << 20
# Of an HTTP request's line and headers together.
MAX_HEADER_BYTES = 64 << 10
# As far as a signature's output shapes tell, before the model runs.
MAX_REPLY_BYTES = 1 << 30

# Inputs, outputs or tasks that one call names. A table has an input for each column.
MAX_NAMED = 100_000
MAX_RANK = 32
# An empty tensor costs its sender nothing, but a graph may fill in the sizes beside the zero.
MAX_EMPTY_EXTENT = 2**24
# In one tensor. Each is an object, which takes many times its bytes on the wire.
MAX_STRINGS = 4_000_000
# Of `raw` and of examples, which are handled one by one.
MAX_ROWS = 1_000_000
MAX_FORM_PARTS = 20_000
MAX_JSON_DEPTH = 1024

MAX_TEXT_BYTES = 100_000
# Rows times features. A request's size is no bound, as one value can become hundreds of features.
MAX_FEATURE_VALUES = 50_000_000

MAX_PIXELS = 70_000_000
# A baseline JPEG shrinks row by row as it is decoded, so its full size is never held.
MAX_STREAMED_PIXELS = 250_000_000
# Of all the images of a call, since a file of a few kilobytes can take a second to decode.
MAX_CALL_PIXELS = 4_000_000_000
# A request's size is no bound, as a file of a few bytes is still resized to the model's input.
MAX_RESIZED_BYTES = 256 << 20
