"""Work on text and bytes that knows no file and no process."""
