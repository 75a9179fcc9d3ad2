{# What the other Word templates share. `style` maps a style's name to its id in this document. #}
{% macro namespaces() -%}
xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"
{%- endmacro %}

{% macro runs(spans, turned=false) %}
{% for span, parts in runs_of(spans, turned) %}
{% if span.style == "break" %}<w:r><w:br/></w:r>{% endif %}
{% if span.anchor is defined %}<w:hyperlink w:anchor="{{ bookmarks[span.anchor] }}" w:history="1">{% endif %}
{% set is_code = turned and span.style in ("code", "citation") %}
{% if is_code %}<w:dir w:val="ltr">{% endif %}
{% for run in parts %}
<w:r><w:rPr>
{% if span.style %}<w:rStyle w:val="{{ style["Strong" if span.style == "strong" else "Report " ~ span.style] }}"/>{% endif %}
{% if run.east_asian %}<w:rFonts w:hint="eastAsia"/>{% endif %}
{% if run.right_to_left %}<w:rtl/>{% elif run.complex %}<w:cs/>{% endif %}
{% if run.east_asian %}<w:lang w:eastAsia="{{ run.east_asian }}"/>{% elif run.complex %}<w:lang w:bidi="{{ run.complex }}"/>{% endif %}
</w:rPr><w:t xml:space="preserve">{{ run.text }}</w:t></w:r>
{% endfor %}
{% if is_code %}</w:dir>{% endif %}
{% if span.anchor is defined %}</w:hyperlink>{% endif %}
{% endfor %}
{% endmacro %}

{% macro begin(code) %}
<w:r><w:fldChar w:fldCharType="begin"/></w:r><w:r><w:instrText xml:space="preserve"> {{ code }} </w:instrText></w:r><w:r><w:fldChar w:fldCharType="separate"/></w:r>
{% endmacro %}

{% macro end() %}<w:r><w:fldChar w:fldCharType="end"/></w:r>{% endmacro %}

{% macro field(code, result) %}{{ begin(code) }}{{ runs(plain(result)) }}{{ end() }}{% endmacro %}
