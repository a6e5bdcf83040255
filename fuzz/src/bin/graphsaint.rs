#![no_main]

cdca_fuzz::folder_target!(graphsaint);
