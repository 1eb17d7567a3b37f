"""Where the programme starts and ends on a tape or reel, and what stands around it."""
