"""From a frame size, a pose and a card to the tiles that the network sees."""
