"""Catalogue records: PBCore, EBUCore, Dublin Core and MODS."""
