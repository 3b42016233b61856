add_folder(directives support)
