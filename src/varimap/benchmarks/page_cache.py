"""The warnings that every file benchmark gives when it times memory and not storage."""


def page_cache_warnings(*, reads: bool, writes: bool, flushed: bool, bypass: str) -> list[str]:
    """For buffered I/O on a file that the run wrote. `bypass` is the setting for direct I/O."""
    warnings = []
    if writes and not flushed:
        warnings.append(
            "Writes are neither direct nor flushed, so unless the files are larger than memory "
            f"they measure the page cache. Set `{bypass}` or `fsync` to measure storage."
        )
    if reads:
        warnings.append(
            "Reads are of data that was just written, so unless the files are larger than memory "
            f"they measure the page cache. Set `{bypass}` to measure storage."
        )
    return warnings
