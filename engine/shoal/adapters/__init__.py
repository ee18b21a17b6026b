"""One module for each framework, whose one function turns a `BashTool`, or its `tasks`, into that framework's tool."""
