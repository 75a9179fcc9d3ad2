"""The data types that all layers share: frozen records, enums, errors and ports. Nothing here does I/O."""
