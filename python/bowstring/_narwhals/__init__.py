"""The Narwhals plugin: a `DataFrame` as a lazy frame that gives Polars' answers.

It extends the layer that Narwhals' SQL back ends share. There an expression is a function from a
frame to native expressions, one for each output. Where the translation depends on a type, as that
of `/` does, the frame's binder is asked for it.
"""
