"""yq: `loading` turns YAML into JSON for jq, and `dumping` turns the answer back."""
