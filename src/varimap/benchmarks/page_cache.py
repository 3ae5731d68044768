"""The warnings that a file benchmark gives when it times memory and not storage."""


def page_cache_warnings(
    *, reads: bool, writes: bool, bypass: str = "`direct`", flush: str = "`fsync` or `direct`"
) -> list[str]:
    """For buffered `reads` of what the run wrote, and buffered `writes` that are never flushed."""
    unless = "so unless the files are larger than memory they measure the page cache."
    warnings = []
    if writes:
        warnings.append(f"Writes are not flushed, {unless} Set {flush} to measure storage.")
    if reads:
        warnings.append(
            f"Reads are of data just written, {unless} Set {bypass} to measure storage."
        )
    return warnings


def mode_warnings(mode: str, *, fsync: bool) -> list[str]:
    """For one of IOzone's access modes, buffered. `mixed` both reads and writes."""
    return page_cache_warnings(reads="write" not in mode, writes="read" not in mode and not fsync)
