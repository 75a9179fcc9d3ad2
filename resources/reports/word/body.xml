{# Lengths are in twentieths of a point, and Word needs the children of each element in this order. #}
{% from "word/text.xml" import namespaces, runs, begin, end, field with context %}
{% macro paragraph(spans, name, keep=false, new_page=false, list=0, depth=0) %}
{% set turned = is_right_to_left(spans) %}
<w:p><w:pPr><w:pStyle w:val="{{ style[name] }}"/>
{% if keep %}<w:keepNext/>{% endif %}
{% if new_page %}<w:pageBreakBefore/>{% endif %}
{% if list %}<w:numPr><w:ilvl w:val="{{ [[depth, 1] | max, 9] | min - 1 }}"/><w:numId w:val="{{ list }}"/></w:numPr>{% endif %}
{% if turned %}<w:bidi/>{% endif %}
{% if depth and not list %}<w:ind w:left="{{ 420 * [depth, 9] | min }}"/>{% endif %}
</w:pPr>{% if caller is defined %}{{ caller(runs(spans, turned)) }}{% else %}{{ runs(spans, turned) }}{% endif %}</w:p>
{% endmacro %}

{% macro caption(text, keep) %}
{% set label, _, rest = text.partition(". ") %}
{% set kind, number = label.split() %}
<w:p><w:pPr><w:pStyle w:val="{{ style["caption"] }}"/>{% if keep %}<w:keepNext/>{% endif %}</w:pPr>
{{ runs(plain(kind ~ " ")) }}{{ field("SEQ " ~ kind ~ " \\* ARABIC", number) }}{{ runs(plain(". " ~ rest)) }}</w:p>
{% endmacro %}

{% macro gap() %}<w:p><w:pPr><w:pStyle w:val="{{ style["Report gap"] }}"/></w:pPr></w:p>{% endmacro %}

{% macro table(block, width) %}
{% set total = block.columns | sum(attribute=1) %}
{% macro cells(texts, name, keep) %}
{% for _, share in block.columns %}
<w:tc><w:tcPr><w:tcW w:w="{{ width * share // total }}" w:type="dxa"/></w:tcPr>{{ paragraph(texts[loop.index0] | default([]), name, keep) }}</w:tc>
{% endfor %}
{% endmacro %}
{% if block.caption %}{{ caption(block.caption, true) }}{% endif %}
<w:tbl><w:tblPr><w:tblStyle w:val="{{ style["Report table"] }}"/><w:tblW w:w="{{ width }}" w:type="dxa"/><w:tblLayout w:type="fixed"/>
<w:tblLook w:val="0620" w:firstRow="1" w:lastRow="0" w:firstColumn="0" w:lastColumn="0" w:noHBand="1" w:noVBand="1"/></w:tblPr>
<w:tblGrid>{% for _, share in block.columns %}<w:gridCol w:w="{{ width * share // total }}"/>{% endfor %}</w:tblGrid>
<w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>{{ cells(head_of(block), "Report table head", true) }}</w:tr>
{% for row in block.rows %}
<w:tr>{% if is_short(row, block.columns) %}<w:trPr><w:cantSplit/></w:trPr>{% endif %}{{ cells(row, "Report table text", false) }}</w:tr>
{% endfor %}
</w:tbl>{{ gap() }}
{% endmacro %}

{% macro listing(block) %}
{% set digits = block.lines | map("first") | map("length") | max %}
{% for number, text in block.lines %}
<w:p><w:pPr><w:pStyle w:val="{{ style["Report listing"] }}"/>
{% if digits %}<w:ind w:left="{{ 260 + 95 * digits }}" w:hanging="{{ 160 + 95 * digits }}"/>{% endif %}
</w:pPr>{% if digits %}{{ runs(plain(number, "muted")) }}<w:r><w:tab/></w:r>{% endif %}{{ runs(plain(text)) }}</w:p>
{% endfor %}
{{ gap() }}
{% endmacro %}

{% macro figure(block, width) %}
{% set picture = add_picture(block, width) %}
<w:p><w:pPr><w:pStyle w:val="{{ style["Report figure"] }}"/></w:pPr><w:r><w:drawing>
<wp:inline distT="0" distB="0" distL="0" distR="0" xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing" xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" xmlns:pic="http://schemas.openxmlformats.org/drawingml/2006/picture">
<wp:extent cx="{{ picture.width }}" cy="{{ picture.height }}"/><wp:docPr id="{{ picture.number }}" name="Timeline" descr="{{ picture.description }}"/>
<wp:cNvGraphicFramePr><a:graphicFrameLocks noChangeAspect="1"/></wp:cNvGraphicFramePr>
<a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/picture"><pic:pic>
<pic:nvPicPr><pic:cNvPr id="0" name="timeline.png"/><pic:cNvPicPr/></pic:nvPicPr>
<pic:blipFill><a:blip r:embed="{{ picture.relationship }}"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>
<pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext cx="{{ picture.width }}" cy="{{ picture.height }}"/></a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom></pic:spPr>
</pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r></w:p>
{% if block.caption %}{{ caption(block.caption, false) }}{% endif %}{{ gap() }}
{% endmacro %}

{% macro card(block, width) %}
{% set fill, edge = cards[block.tone] %}
<w:tbl><w:tblPr><w:tblW w:w="{{ width }}" w:type="dxa"/><w:tblInd w:w="0" w:type="dxa"/><w:tblLayout w:type="fixed"/>
<w:tblCellMar><w:top w:w="130" w:type="dxa"/><w:left w:w="220" w:type="dxa"/><w:bottom w:w="40" w:type="dxa"/><w:right w:w="220" w:type="dxa"/></w:tblCellMar></w:tblPr>
<w:tblGrid><w:gridCol w:w="{{ width }}"/></w:tblGrid>
<w:tr>{% if is_short_card(block) %}<w:trPr><w:cantSplit/></w:trPr>{% endif %}<w:tc><w:tcPr><w:tcW w:w="{{ width }}" w:type="dxa"/>
<w:tcBorders><w:left w:val="single" w:sz="18" w:space="0" w:color="{{ colour(edge) }}"/></w:tcBorders><w:shd w:val="clear" w:color="auto" w:fill="{{ colour(fill) }}"/></w:tcPr>
{% set inner = parts(block.blocks, width - 440, true) %}
{{ inner if inner.strip() else gap() }}</w:tc></w:tr></w:tbl>{{ gap() }}
{% endmacro %}

{% macro parts(blocks, width, in_card=false, new_page=false) %}
{% for block, list in with_lists(blocks) %}
{% if block.level is defined %}
{% call(text) paragraph(plain(block.text), "heading " ~ (block.level - 1), true, block.new_page or (new_page and loop.first)) %}
{% set number = next_id() %}
<w:bookmarkStart w:id="{{ number }}" w:name="{{ bookmarks[block.anchor] }}"/>{{ text }}<w:bookmarkEnd w:id="{{ number }}"/>
{% endcall %}
{% elif block.spans is defined %}
{% set name = "Body Text" if not list else "List Number" if block.marker[0].isdigit() else "List Bullet" %}
{{ paragraph(block.spans, name, introduces(block, blocks[loop.index] | default(none)) and not in_card, false, list, block.depth) }}
{% elif block.rows is defined %}{{ table(block, width) }}
{% elif block.lines is defined %}{{ listing(block) if block.lines else "" }}
{% elif block.marks is defined %}{{ figure(block, width) if block.marks else "" }}
{% else %}{{ card(block, width) }}
{% endif %}
{% endfor %}
{% endmacro %}

<w:body {{ namespaces() }}>
{% if with_title %}
{{ paragraph(plain("INVESTIGATION REPORT"), "Report kicker") }}
{{ paragraph(plain(document.title), "Title") }}
{% endif %}
{{ paragraph(plain(document.subtitle), "Subtitle") }}
{% if contents %}
<w:sdt><w:sdtPr><w:docPartObj><w:docPartGallery w:val="Table of Contents"/><w:docPartUnique/></w:docPartObj></w:sdtPr><w:sdtContent>
{{ paragraph(plain("Contents"), "TOC Heading") }}
{% for heading in contents %}
<w:p><w:pPr><w:pStyle w:val="{{ style["toc " ~ (heading.level - 1)] }}"/></w:pPr>
{% if loop.first %}{{ begin('TOC \\o "1-' ~ (contents | map(attribute="level") | max - 1) ~ '" \\h \\z') }}{% endif %}
<w:hyperlink w:anchor="{{ bookmarks[heading.anchor] }}" w:history="1">{{ runs(plain(heading.text)) }}</w:hyperlink>
{% if loop.last %}{{ end() }}{% endif %}
</w:p>
{% endfor %}
</w:sdtContent></w:sdt>
{% endif %}
{{ parts(document.blocks, width, false, contents | length > 0) }}
</w:body>
