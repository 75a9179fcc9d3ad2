{# The definition of one list. Each has its own, so that its numbers begin anew. #}
{% from "word/text.xml" import namespaces %}
<w:abstractNum {{ namespaces() }} w:abstractNumId="{{ number }}"><w:multiLevelType w:val="hybridMultilevel"/>
{% for level in range(9) %}
<w:lvl w:ilvl="{{ level }}"><w:start w:val="{{ 1 if start is none else start }}"/>
<w:numFmt w:val="{{ "bullet" if start is none else "decimal" }}"/><w:lvlText w:val="{{ "•" if start is none else "%" ~ (level + 1) ~ "." }}"/>
<w:lvlJc w:val="left"/><w:pPr><w:ind w:left="{{ 420 * (level + 1) }}" w:hanging="420"/></w:pPr></w:lvl>
{% endfor %}
</w:abstractNum>
