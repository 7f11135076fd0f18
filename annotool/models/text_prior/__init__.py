"""What tag names say of the photos before there is any label."""
