"""What the network is. Read cells.py, then network.py; the other forms are tested against them."""
