{# The line that is added to each header. #}
{% from "word/text.xml" import namespaces, runs with context %}
{% macro badge(text, ink, fill) %}
<w:r><w:t xml:space="preserve"> </w:t></w:r>
<w:r><w:rPr><w:b/><w:color w:val="{{ colour(ink) }}"/><w:sz w:val="24"/><w:shd w:val="clear" w:color="auto" w:fill="{{ colour(fill) }}"/></w:rPr><w:t xml:space="preserve">&#160;{{ text }}&#160;</w:t></w:r>
{% endmacro %}
<w:p {{ namespaces() }}><w:pPr><w:pStyle w:val="{{ style["Report header"] }}"/><w:tabs><w:tab w:val="right" w:pos="{{ width }}"/></w:tabs></w:pPr>
{{ runs(plain(title)) }}<w:r><w:tab/></w:r>
{% for text, ink, fill in badges | reverse %}{{ badge(text, ink, fill) }}{% endfor %}
{% if document.draft %}
{# This is the shape that Word's own Watermark command makes, so that the same command removes it. #}
<w:r><w:pict xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office">
<v:shapetype id="_x0000_t136" coordsize="21600,21600" o:spt="136" adj="10800" path="m@7,l@8,m@5,21600l@6,21600e"><v:formulas>
{% for formula in ["sum #0 0 10800", "prod #0 2 1", "sum 21600 0 @1", "sum 0 0 @2", "sum 21600 0 @3", "if @0 @3 0", "if @0 21600 @1", "if @0 0 @2", "if @0 @4 21600"] %}<v:f eqn="{{ formula }}"/>{% endfor %}
</v:formulas><v:path textpathok="t"/><v:textpath on="t" fitshape="t"/><o:lock v:ext="edit" text="t" shapetype="t"/></v:shapetype>
<v:shape id="PowerPlusWaterMarkObject{{ next_id() }}" type="#_x0000_t136" o:allowincell="f" fillcolor="#c0c0c0" stroked="f" style="position:absolute;margin-left:0;margin-top:0;width:440pt;height:150pt;rotation:315;z-index:-251657216;mso-position-horizontal:center;mso-position-horizontal-relative:margin;mso-position-vertical:center;mso-position-vertical-relative:margin">
<v:fill opacity=".15"/><v:textpath style="font-family:&quot;Calibri&quot;;font-size:1pt" string="DRAFT"/></v:shape></w:pict></w:r>
{% endif %}
</w:p>
