strobo_add_subfolders()
