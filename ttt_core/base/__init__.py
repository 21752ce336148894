"""What every other package needs: errors, limits, progress, hashing, wording, paths and threads."""
