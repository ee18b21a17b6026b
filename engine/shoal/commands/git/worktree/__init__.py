"""The checked-out files: choosing, comparing and writing them."""
