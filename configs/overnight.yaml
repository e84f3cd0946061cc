# For tens of megabytes or more. It ends sooner if validation stops improving.
time: 8h
patience: 20
