"""Cuts, dissolves, fades and wipes, and the shots between them."""
