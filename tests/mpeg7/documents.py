"""Small documents in the manner of other tools."""

from tocai.mapping.document import Document

V2001, V2004 = "urn:mpeg:mpeg7:schema:2001", "urn:mpeg:mpeg7:schema:2004"
XSI = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'


def time(start, length=None, point="MediaTimePoint", duration="MediaDuration"):
    """`point` and `duration` may carry attributes."""
    pairs = [(point, start)] + ([] if length is None else [(duration, length)])
    inner = "".join(f"<{tag}>{text}</{tag.split()[0]}>" for tag, text in pairs)
    return f"<MediaTime>{inner}</MediaTime>"


def counted(start, length, unit=' mediaTimeUnit="PT1N25F"'):
    return time(start, length, f"MediaRelIncrTimePoint{unit}", f"MediaIncrDuration{unit}")


def relative(start, length, base=None):
    return time(start, length, "MediaRelTimePoint" + (f' mediaTimeBase="{base}"' if base else ""))


def segment(id_, *body, tag="VideoSegment"):
    return f"""<{tag}{f' id="{id_}"' if id_ else ""}>{"".join(body)}</{tag.split()[0]}>\n"""


def parts(*segments, attributes="", tag="TemporalDecomposition"):
    return f"<{tag} {attributes}>\n{''.join(segments)}</{tag}>"


def says(text, attributes=""):
    return f"<TextAnnotation {attributes}><FreeTextAnnotation>{text}</FreeTextAnnotation></TextAnnotation>"


def titled(title):
    return f"<CreationInformation><Creation><Title>{title}</Title></Creation></CreationInformation>"


def programme(*body, tag="Video", id_=None):
    content = f'<MultimediaContent xsi:type="{tag}Type">{segment(id_, *body, tag=tag)}</MultimediaContent>'
    return f'<Description xsi:type="ContentEntityType">{content}</Description>'


def mpeg7(*descriptions, namespace=V2001, attributes=""):
    return f'<Mpeg7 xmlns="{namespace}" {XSI} {attributes}>\n{"".join(descriptions)}</Mpeg7>'


def video(*body, **options):
    return mpeg7(programme(*body), **options)


def prefixed(xml):
    xml = xml.replace("</", "\0").replace("<", "<m7:").replace("\0", "</m7:")
    return xml.replace("xmlns=", "xmlns:m7=").replace('xsi:type="', 'xsi:type="m7:')


def read(xml):
    return Document.parse(xml if isinstance(xml, bytes) else xml.encode(), name="sample.xml")


def spans(xml):
    """Each segment's start and end, in seconds."""
    segments = read(xml).description.segments
    return {each.id: each.span and (float(each.span.start), float(each.span.end)) for each in segments}


WHOLE = time("T00:00:00:0F25", "PT3S18N25F")
FIRST, SECOND = time("T00:00:00:0F25", "PT2S13N25F"), time("T00:00:02:13F25", "PT1S5N25F")
CLAIMS = 'gap="false" overlap="false" criteria="temporal"'


def two_shots(first=FIRST, second=SECOND, attributes=CLAIMS, before="", **options):
    shots = parts(segment("s1", first), segment("s2", second), attributes=attributes)
    return video(before, WHOLE, shots, **options)
