{# The styles of a Word report. A firm's template keeps any of its own that has the same name. Sizes are in half points. #}
{% from "word/text.xml" import namespaces %}
{% macro style(name, kind="paragraph", base="Normal", next="") %}
<w:style w:type="{{ kind }}"{% if name.startswith("Report ") %} w:customStyle="1"{% endif %} w:styleId="{{ name.title().replace(" ", "") }}"><w:name w:val="{{ name }}"/>
{% if kind == "paragraph" %}<w:basedOn w:val="{{ base }}"/>{% endif %}
{% if next %}<w:next w:val="{{ next }}"/>{% endif %}
<w:qFormat/>{{ caller() }}</w:style>
{% endmacro %}
{% macro font(size=0, ink="", bold=false, mono=false, fill="") %}
<w:rPr>
{% if mono %}<w:rFonts w:ascii="Consolas" w:hAnsi="Consolas"/>{% endif %}
{% if bold %}<w:b/><w:bCs/>{% endif %}
{% if mono %}<w:noProof/>{% endif %}
{% if ink %}<w:color w:val="{{ colour(ink) }}"/>{% endif %}
{% if size %}<w:sz w:val="{{ size }}"/><w:szCs w:val="{{ size }}"/>{% endif %}
{% if fill %}<w:shd w:val="clear" w:color="auto" w:fill="{{ colour(fill) }}"/>{% endif %}
</w:rPr>
{% endmacro %}
{% macro spacing(before, after, line=240) %}<w:spacing w:before="{{ before }}" w:after="{{ after }}" w:line="{{ line }}" w:lineRule="auto"/>{% endmacro %}
{% macro border(side, ink, size, space) %}<w:{{ side }} w:val="single" w:sz="{{ size }}" w:space="{{ space }}" w:color="{{ colour(ink) }}"/>{% endmacro %}
<w:styles {{ namespaces() }}>
<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri" w:cs="Arial"/><w:sz w:val="21"/><w:szCs w:val="21"/><w:lang w:val="en-GB"/></w:rPr></w:rPrDefault><w:pPrDefault/></w:docDefaults>
<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/><w:pPr><w:widowControl/></w:pPr></w:style>
{% call style("Body Text") %}<w:pPr>{{ spacing(0, 110, 264) }}</w:pPr>{% endcall %}
{% call style("Report kicker") %}<w:pPr><w:keepNext/>{{ spacing(900, 80) }}</w:pPr>{{ font(21, "accent", true) }}{% endcall %}
{% call style("Title", next="BodyText") %}<w:pPr><w:keepNext/>{{ spacing(0, 120) }}</w:pPr>{{ font(60, "cover", true) }}{% endcall %}
{% call style("Subtitle", next="BodyText") %}<w:pPr><w:pBdr>{{ border("bottom", "accent", 18, 14) }}</w:pBdr>{{ spacing(0, 420) }}</w:pPr>{{ font(22, "muted") }}{% endcall %}
{% call style("heading 1", next="BodyText") %}<w:pPr><w:keepNext/><w:keepLines/><w:pBdr>{{ border("bottom", "cover", 6, 3) }}</w:pBdr>{{ spacing(380, 160) }}<w:outlineLvl w:val="0"/></w:pPr>{{ font(34, "cover", true) }}{% endcall %}
{% call style("heading 2", next="BodyText") %}<w:pPr><w:keepNext/><w:keepLines/>{{ spacing(260, 80) }}<w:outlineLvl w:val="1"/></w:pPr>{{ font(26, "cover", true) }}{% endcall %}
{% call style("heading 3", next="BodyText") %}<w:pPr><w:keepNext/><w:keepLines/>{{ spacing(160, 50) }}<w:outlineLvl w:val="2"/></w:pPr>{{ font(22, "cover", true) }}{% endcall %}
{% call style("TOC Heading") %}<w:pPr><w:keepNext/>{{ spacing(380, 160) }}</w:pPr>{{ font(34, "cover", true) }}{% endcall %}
{% call style("toc 1") %}<w:pPr>{{ spacing(100, 30) }}</w:pPr>{{ font(bold=true) }}{% endcall %}
{% call style("toc 2") %}<w:pPr>{{ spacing(0, 30) }}<w:ind w:left="300" w:right="500"/></w:pPr>{% endcall %}
{% call style("caption", next="BodyText") %}<w:pPr><w:keepLines/>{{ spacing(100, 90) }}</w:pPr>{{ font(18, "muted", true) }}{% endcall %}
{% call style("List Bullet", base="BodyText") %}<w:pPr>{{ spacing(0, 70, 264) }}</w:pPr>{% endcall %}
{% call style("List Number", base="BodyText") %}<w:pPr>{{ spacing(0, 70, 264) }}</w:pPr>{% endcall %}
{% set flush %}<w:ind w:left="0" w:firstLine="0"/><w:jc w:val="left"/>{% endset %}
{% call style("Report table text") %}<w:pPr>{{ spacing(0, 0) }}{{ flush }}</w:pPr>{{ font(18) }}{% endcall %}
{% call style("Report table head", base="ReportTableText") %}{{ font(18, "cover", true) }}{% endcall %}
{% call style("Report listing") %}<w:pPr><w:pBdr>{% for side in ["top", "left", "bottom", "right"] %}{{ border(side, "panel", 4, 4) }}{% endfor %}</w:pBdr><w:shd w:val="clear" w:color="auto" w:fill="{{ colour("panel") }}"/>{{ spacing(0, 0, 259) }}<w:ind w:left="100" w:right="100" w:firstLine="0"/><w:jc w:val="left"/></w:pPr>{{ font(16, mono=true) }}{% endcall %}
{% call style("Report figure") %}<w:pPr><w:keepNext/>{{ spacing(80, 0) }}{{ flush }}</w:pPr>{% endcall %}
{% call style("Report gap") %}<w:pPr><w:spacing w:before="0" w:after="0" w:line="160" w:lineRule="exact"/></w:pPr>{{ font(8) }}{% endcall %}
{% call style("Report header") %}<w:pPr><w:pBdr>{{ border("bottom", "border", 4, 5) }}</w:pBdr>{{ spacing(0, 200) }}{{ flush }}</w:pPr>{{ font(17, "muted") }}{% endcall %}
{% call style("Report footer") %}<w:pPr><w:pBdr>{{ border("top", "border", 4, 5) }}</w:pBdr>{{ spacing(60, 0) }}{{ flush }}</w:pPr>{{ font(15, "muted") }}{% endcall %}
{% for name, span in spans.items() %}
{% call style("Strong" if name == "strong" else "Report " ~ name, "character") %}
{{ font(17 if span.get("font") == "mono" else 0, span.get("colour"), span.get("font") == "bold", span.get("font") == "mono", span.get("background")) }}
{% endcall %}
{% endfor %}
{% call style("Report table", "table") %}
<w:tblPr><w:tblInd w:w="0" w:type="dxa"/><w:tblBorders>{{ border("bottom", "border", 4, 0) }}{{ border("insideH", "border", 4, 0) }}</w:tblBorders>
<w:tblCellMar><w:top w:w="70" w:type="dxa"/><w:left w:w="100" w:type="dxa"/><w:bottom w:w="70" w:type="dxa"/><w:right w:w="100" w:type="dxa"/></w:tblCellMar></w:tblPr>
<w:tblStylePr w:type="firstRow"><w:tcPr><w:shd w:val="clear" w:color="auto" w:fill="{{ colour("table_head") }}"/></w:tcPr></w:tblStylePr>
{% endcall %}
</w:styles>
