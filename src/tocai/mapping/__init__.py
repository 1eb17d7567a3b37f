"""The MPEG-7 document, and one module for each format that is read or written."""
