"""Short names for long contents. Catalogs hold some of them, so they must never change."""

import xxhash


def digest(*texts: str) -> str:
    return xxhash.xxh3_128_hexdigest("\0".join(texts).encode(errors="surrogatepass"))
