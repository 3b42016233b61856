add_folder(report oracles passes)
