"""ed: `editor` carries out the commands, on the lines of a `buffer`, at the places that `addresses` reads."""
