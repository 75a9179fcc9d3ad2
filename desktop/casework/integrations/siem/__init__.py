"""Tools that search the analyst's own OpenSearch or Elasticsearch cluster, and never change it."""

from casework.records.services import KeyNeed, ServiceKind

KIND = ServiceKind(
    "siem",
    "SIEM",
    "Your OpenSearch or Elasticsearch. The assistant searches the allowed indices unasked, and changes nothing.",
    KeyNeed.OPTIONAL,
)
