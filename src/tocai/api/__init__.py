"""What `import tocai` offers; the command line and the server call only this."""
