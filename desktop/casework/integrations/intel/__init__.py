"""Lookups of one indicator at a third party. They search, and never submit."""

from casework.integrations.intel import abusech, abuseipdb, rdap, resolver, urlscan, virustotal

LOOKUPS = {each.KIND: each.tools for each in (resolver, rdap, virustotal, abuseipdb, urlscan, abusech)}
