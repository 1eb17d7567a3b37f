"""A researcher's own tiers go to the archive and back to ELAN as they were."""

from pympi.Elan import Eaf

import tocai


def test_tiers_keep_their_participants(match_archive, tmp_path):
    path = tmp_path / "match.eaf"

    def exported():
        path.write_bytes(archive.export("match", "eaf").data)
        return Eaf(path)

    def own_tiers(eaf):
        names = (name for name in eaf.get_tier_names() if name.startswith("Gesture"))
        return {
            eaf.get_parameters_for_tier(name)["PARTICIPANT"]: eaf.get_annotation_data_for_tier(name)
            for name in names
        }

    with tocai.Archive(match_archive) as archive:
        eaf = exported()
        for name, who, start in (("Gesture", "Ann", 1000), ("Gesture #2", "Bo", 4000)):
            eaf.add_tier(name, part=who)
            eaf.add_annotation(name, start, start + 500, "nods")
        eaf.to_file(path)
        archive.add(path)
        eaf = exported()
        assert own_tiers(eaf) == {"Ann": [(1000, 1500, "nods")], "Bo": [(4000, 4500, "nods")]}
        eaf.remove_annotation("Gesture", 1200)
        eaf.add_annotation("Gesture", 1000, 1500, "points")
        eaf.to_file(path)
        archive.add(path)
        assert own_tiers(exported()) == {"Ann": [(1000, 1500, "points")], "Bo": [(4000, 4500, "nods")]}
