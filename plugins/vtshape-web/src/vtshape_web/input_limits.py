"""The limits on the inputs of the page. They are lower than the library's, because a user is waiting."""

MAX_TEXT_LENGTH = 1000  # characters
MAX_UPLOAD_MEGABYTES = 4
MAX_UPLOAD_BYTES = MAX_UPLOAD_MEGABYTES * 10**6
MAX_REQUEST_BYTES = 2 * MAX_UPLOAD_BYTES + 10**5  # two TextGrids and the other fields
MAX_DURATION_SECONDS = 600
MAX_AUTO_SOUND_SECONDS = 60  # A longer sound is synthesised only for a download.
