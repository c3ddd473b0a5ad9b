"""How much one source may hold. The limits on archives are those of `onefold.files.limits`."""

from onefold.errors import InputError

# A page saved as one file carries its images, and so can reach several megabytes.
SOURCE_BYTES = 16 << 20
HTML_TAGS = 250_000
# Many pages never close their tags.
HTML_NESTING = 1000
# The XML parser's own limit, which JSON shares.
NESTING = 256
# Text past this many characters in one part of a source adds no evidence, only time.
TEXT_READ = 200_000
# Between two records of a web archive.
WARC_HEADERS = 1 << 20
# For a stage that reads sentences, which sees no more than this.
SUMMARY = 500
# The start of a page tells its subject as well as the whole does.
PAGE_READ = 4000


def check_size(size: int) -> None:
    if size > SOURCE_BYTES:
        raise InputError(f"larger than the limit of {SOURCE_BYTES >> 20} MiB for one source")


def too_deep(limit: int = NESTING) -> InputError:
    return InputError(f"nested deeper than the limit of {limit:,} levels")
