"""The widgets for case memory and to-dos: the lists, the editor, and the history of an item."""
