"""What was observed: the record types, their file, the recorder and the replay."""
