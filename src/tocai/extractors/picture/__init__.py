"""What shots show: colours, camera moves, key frames, looks and scenes."""
