#!/usr/bin/env bash
# ccache's preprocessor. -P leaves out the paths of the files, so the wheel and the conda package,
# which compile the same text in different folders, share their objects.
exec "$@" -P
