"""Which field a heading stands for: in everyday words, PBCore, Dublin Core, AtoM or ArchivesSpace."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from tocai.errors import InputError
from tocai.mapping.catalogues.vocabulary import is_internal
from tocai.mapping.inventory.cells import FIELDS, STAFF, parts_of, takes_a_type
from tocai.mapping.plain.spellings import key

MARK = "export"  # the column by which an exported row is known again
IGNORED = "ignore"
# These number a container or an old system's rows, so they identify a programme only if nothing else does.
SPARE = "identifier:spare"
BARCODE = "identifier:barcode"

# A type of `duration` is its unit. One of `access` says what a yes in its cells means.
_SPELLINGS = {
    "identifier": """id ref reference ref_no ref_code reference_code reference_no item item_no item_id
        item_ref item_code item_identifier asset_id asset_no asset_identifier object_id object_no record_id
        record_no catalogue_no catalog_no cat_no catalogue_id catalogue_ref inventory_no inventory_id inv_no
        local_id local_identifier unique_id unique_identifier uid guid uuid pid programme_id program_id
        programme_no program_no prog_id house_no house_id archive_no archive_id film_no film_id video_id
        clip_id media_id material_id content_id unit_id unitid component_unique_identifier
        component_id identifier_uri alternative_identifier signatur kennung inventarnummer cote identifiant
        identificador identificativo""",
    BARCODE: "barcode bar_code barcode_no tape_barcode item_barcode",
    SPARE: "tape tape_no tape_id reel_no can_no legacy_id ref_id accession_no instantiation_identifier",
    "title": """name main_title programme program programme_title program_title programme_name program_name
        prog_title item_title item_name film_title video_title clip_title asset_title object_title
        work_title unittitle unit_title title_proper titel titre titulo titolo""",
    "series": "series_title series_name strand reihe serie sendereihe",
    "other_titles": """alternative alternative_title alternate_title alt_title other_title title_alternative
        original_title working_title translated_title parallel_title""",
    "other_titles:episode": "episode_title episode_name",
    "other_titles:subtitle": "subtitle sub_title untertitel",
    "date": """year asset_date event_date unitdate unit_date date_expression date_begin date_year datum jahr
        annee fecha data anno""",
    "date:broadcast": """tx tx_date first_tx date_of_tx transmission transmission_date broadcast
        broadcast_date date_broadcast date_of_broadcast first_broadcast air_date airdate date_aired aired
        original_air_date first_aired sendedatum erstsendung date_de_diffusion""",
    "date:created": """created date_created creation_date date_of_creation production_date production_year
        year_of_production date_of_production recorded recording_date date_recorded date_of_recording
        interview_date date_of_interview shoot_date""",
    "date:issued": """issued date_issued issue_date published publication_date date_published release_date
        release_year released""",
    "duration": """length running_time run_time runtime total_running_time trt dur instantiation_duration
        playing_time dauer laufzeit lange duree duracion durata duur""",
    "description": """abstract summary synopsis content contents content_description short_description
        long_description programme_description program_description item_description description_abstract
        scope_and_content scope_content scopecontent beschreibung inhalt resume descripcion descrizione""",
    "creators": "author maker filmmaker event_actor contributor_author origination urheber auteur autor",
    **{f"creators:{role}": role for role in ("producer", "writer", "composer", "artist")},
    "creators:director": "director directed_by regie realisateur regista",
    "creators:production company": "production_company",
    "contributors": "credit participant cast mitwirkende",
    **{
        f"contributors:{role}": role
        for role in ("presenter", "host", "reporter", "narrator", "interviewer", "interviewee", "performer")
    },
    "publishers": "broadcaster distributor channel station network sender",
    "subjects": """keyword tag topic subject_heading subject_term subject_access_point subject_topic lcsh
        name_access_point schlagwort schlagworter schlagworte sujet mots_cles materia soggetto""",
    "subjects:period": "temporal coverage_temporal temporal_coverage period",
    "genres": "genre_form genre_access_point category gattung genero genere",
    "places": """coverage spatial coverage_spatial spatial_coverage geographic_coverage place_access_point
        place_name filming_location country city ort lieu lugar luogo""",
    "languages": "lang language_iso language_of_material instantiation_language sprache langue idioma lingua",
    "collections": "collection_name collection_title fonds is_part_of relation_ispartof sammlung bestand",
    "rights": """rights_statement rights_summary rights_link rights_uri rights_status licence license
        copyright copyright_status terms_of_use conditions_of_use use_restriction usage_restriction
        usage_rights restrictions_on_use copyright_restriction reproduction_condition
        conditions_governing_use conditions_governing_reproduction use_and_reproduction userestrict rechte
        droits derechos diritti""",
    "rights_holder": "rightsholder rights_owner copyright_holder copyright_owner rechteinhaber",
    "access": """access_level access_status access_rights access_condition access_restriction access_note
        access_policy level_of_access level_of_user_access conditions_governing_access conditions_of_access
        accessrestrict visibility availability privacy permission viewing_condition zugang
        zugangsbedingungen acces conditions_d_acces communicabilite acceso condiciones_de_acceso accesso
        condizioni_di_accesso acesso toegang openbaarheid""",
    "access:open": "public is_public publish publication_status open online",
    "access:closed": "private closed hidden suppress suppressed internal staff_only do_not_publish embargoed",
    "embargo": """embargo_until embargoed_until embargo_date embargo_end embargo_end_date embargo_lift_date
        embargo_release_date closed_until restricted_until available_from not_before sperrfrist""",
    "carrier": """physical_format original_format source_format tape_format medium instantiation_physical
        gauge format_medium trager support""",
    "format": "file_format digital_format mime_type instantiation_digital",
    "generation": "instantiation_generation",
    "location": """storage storage_location physical_location vault instantiation_location current_location
        physical_object_location standort""",
    "shelf_mark": "shelf shelfmark shelf_no shelf_location call_no physical_object_name",
    "media_type": "instantiation_media_type",
    "standard": "video_standard instantiation_standard",
    "colour": "color instantiation_color",
    "extent": "extent_and_medium format_extent physical_description",
    "file": """filename file_name file_path filepath path media_file video_file audio_file digital_file
        master_file master_filename digital_filename digital_file_name digital_object_path access_file datei
        dateiname fichier archivo""",
}
_FIELD_OF = {name: name for name in FIELDS[1:-1]} | {
    spelling: field for field, spellings in _SPELLINGS.items() for spelling in spellings.split()
}
_PREFIX = re.compile(r"^(dc|dct|dcterms|dublin_core|pbcore|ebucore|n)_")
_NUMBERING = re.compile(r"_?\d+(?=_|$)|_s$")
_NUMBER_SIGN = re.compile(r"_(number|num|nr)$")
_REMARK = re.compile(r"[(\[]([^)\]]*)[)\]]")
# A heading that speaks of restriction is taken for one, since a column that is passed over closes nothing.
_RESTRICTING = re.compile(
    r"restri[cz]|restreint|confiden[ctz]i[ae]l|sensitiv|(^|_)closure|embargo(?!_(reason|note|start|by))"
    r"|^(ge)?sperr|^zug(ang|riff)s(be|ein)schr|vertraulich"
)
_UNITS = {"minutes": r"min(ute)?s?", "seconds": r"s|sec(ond)?s?", "hours": r"h(ou)?rs?", "ms": "ms"}
_TYPES = {"duration": (*_UNITS, "hh:mm"), "access": ("open", "closed")}


class ColumnHeading(NamedTuple):
    field: str
    remark: str = ""  # such as `dd/mm/yyyy`


@lru_cache(4096)
def heading_of(text: str) -> ColumnHeading | None:
    """None for a heading that we do not know."""
    if text == MARK or (":" in text and _is_field(text) and ": " not in text):
        return ColumnHeading(text)
    remark = " ".join(_REMARK.findall(text[:200])).lower()
    words = key(_REMARK.sub(" ", text[:200]).replace("#", " no"))
    words = _NUMBER_SIGN.sub("_no", _NUMBERING.sub("", _PREFIX.sub("", words)))
    if is_internal(remark) and not _RESTRICTING.search(words) and _known(words) != "access":
        return None
    stem, _, last = words.removesuffix("_mm_ss").removesuffix("_hh").rpartition("_")
    if _known(words) == "duration" or _known(stem.removesuffix("_in") or last) == "duration":
        said = remark.removeprefix("in ").rstrip(".") or (last if stem else "")
        unit = next((unit for unit, spelling in _UNITS.items() if re.fullmatch(spelling, said)), None)
        unit = "hh:mm" if re.fullmatch("hh?:mm", remark) else unit
        if unit or not stem or _known(words):
            return ColumnHeading(f"duration:{unit}" if unit else "duration")
    if field := _known(words):
        return ColumnHeading(field, remark)
    if restricting := _RESTRICTING.search(words):
        return ColumnHeading("embargo" if restricting[0] == "embargo" else "access:closed", remark)
    return None


def field_named(name: str) -> str:
    """The field that a user means by its name, or by any heading for it."""
    name = name.strip()
    if _is_field(name):
        return name
    if (heading := heading_of(name)) and heading.field != MARK:
        return "identifier" if heading.field == SPARE else heading.field
    raise InputError(f"there is no field {name[:60]!r}; choose from {', '.join(FIELDS[:-1])} or {STAFF}:NAME")


def chosen_fields(columns: Mapping[str, str]) -> dict[str, str]:
    """The fields that a user has given to headings, by the key of each heading."""
    return {
        key(heading) or heading.strip(): IGNORED if field.strip().lower() == IGNORED else field_named(field)
        for heading, field in columns.items()
    }


def _is_field(text: str) -> bool:
    name, type = parts_of(text)
    return name in FIELDS and (type is None or takes_a_type(name) or type in _TYPES.get(name, ()))


def _known(words: str) -> str | None:
    return _FIELD_OF.get(words) or _FIELD_OF.get(words.removesuffix("s")) or _FIELD_OF.get(f"{words}s")
