{# The line that is added to each footer. #}
{% from "word/text.xml" import namespaces, runs, field with context %}
<w:p {{ namespaces() }}><w:pPr><w:pStyle w:val="{{ style["Report footer"] }}"/><w:tabs><w:tab w:val="right" w:pos="{{ width }}"/></w:tabs></w:pPr>
{{ runs(plain(document.footer)) }}
{% if with_page %}
<w:r><w:tab/></w:r>{{ runs(plain("Page ")) }}{{ field("PAGE", "1") }}{{ runs(plain(" of ")) }}{{ field("NUMPAGES", "1") }}
{% endif %}
</w:p>
