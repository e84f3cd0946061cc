# A first look at a text. The model is sized to what this machine can do in the time.
time: 15s
