"""Tools that look up one indicator at a third party. They only search, and never submit anything."""

from casework.integrations.intel import abusech, abuseipdb, rdap, resolver, urlscan, virustotal

LOOKUPS = {each.KIND: each.tools for each in (resolver, rdap, virustotal, abuseipdb, urlscan, abusech)}
