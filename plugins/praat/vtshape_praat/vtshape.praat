# Procedures shared by the three commands, whose forms all define tier$, alphabet$ and speaker$.
# The TextGrid is passed as a file and each field as one argument, so no shell interprets them.

# Export the selected TextGrid to output_stem$ + "." + format, for each of the comma-separated .formats$.
# If a Sound is selected too, the articulation is fitted to it.
procedure run_prediction: .formats$, .first_option$, .second_option$
    input_selection# = selected# ()
    textgrid_id = selected ("TextGrid")
    textgrid_name$ = selected$ ("TextGrid")
    .sound_id = 0
    if numberOfSelected ("Sound") > 1
        exitScript: "Select at most one Sound, not ", numberOfSelected ("Sound"), "."
    elsif numberOfSelected ("Sound") = 1
        .sound_id = selected ("Sound")
        .sound_name$ = selected$ ("Sound")
    endif
    .python_path$ = readFile$ ("python.txt")
    if not fileReadable (.python_path$)
        exitScript: "Python is no longer at ", .python_path$, ". Run `vtshape install-praat` again."
    endif

    # The plugin's own directory always exists. In Praat 7, preferencesDirectory$ may not.
    temporary_directory$ = defaultDirectory$ + "/temporary-" + string$ (randomInteger (1e9, 9e9))
    createDirectory: temporary_directory$
    output_stem$ = temporary_directory$ + "/output/selected"
    .textgrid_path$ = temporary_directory$ + "/selected.TextGrid"
    .audio_path$ = temporary_directory$ + "/selected.wav"
    .log_path$ = temporary_directory$ + "/log.txt"
    selectObject: textgrid_id
    Save as text file: .textgrid_path$
    if .sound_id
        @save_sound: .sound_id, .audio_path$
    endif

    # A call has a fixed number of arguments, so an unused option is replaced by a flag with no effect.
    .tier$ = if tier$ = "" then "--quiet" else "--tier=" + tier$ fi
    .alphabet$ = if alphabet$ = "" then "--quiet" else "--alphabet=" + alphabet$ fi
    .speaker$ = if speaker$ = "" then "--quiet" else "--speaker=" + speaker$ fi
    .audio$ = if .sound_id then "--audio=" + .audio_path$ else "--quiet" fi
    nocheck runSubprocess: .python_path$, "-P", "-m", "vtshape", "predict", .textgrid_path$,
    ... "--output", temporary_directory$ + "/output/", "--format", .formats$, "--log", .log_path$,
    ... .tier$, .alphabet$, .speaker$, .audio$, .first_option$, .second_option$

    .messages$ = "vtshape did not start. Check that `vtshape --help` runs, then run `vtshape install-praat` again."
    if fileReadable (.log_path$)
        .messages$ = replace$ (readFile$ (.log_path$), .textgrid_path$, "TextGrid " + textgrid_name$, 0)
    endif
    if .sound_id
        .messages$ = replace$ (.messages$, .audio_path$, "Sound " + .sound_name$, 0)
    endif
    # A killed process leaves an empty log and no output.
    .first_format$ = extractWord$ (replace$ (.formats$, ",", " ", 0), "")
    if .messages$ = "" and not fileReadable (output_stem$ + "." + .first_format$)
        .messages$ = "vtshape was terminated, possibly for lack of memory. Try a shorter TextGrid."
    endif
    if index_regex (.messages$, "^(?!warning: ).") > 0
        @delete_temporary_files
        exitScript: .messages$
    elsif .messages$ <> ""
        appendInfo: .messages$
    endif
endproc

# A WAV file starts at time 0. Padding keeps a Sound with another start time aligned with its TextGrid.
procedure save_sound: .sound_id, .path$
    selectObject: .sound_id
    .end_time = Get end time
    .padded_id = Extract part: 0, .end_time, "rectangular", 1, "yes"
    Save as WAV file: .path$
    removeObject: .padded_id
endproc

procedure delete_temporary_files
    @delete_directory: temporary_directory$ + "/output"
    @delete_directory: temporary_directory$
    selectObject: input_selection#
endproc

procedure delete_directory: .directory$
    createDirectory: .directory$
    .names_id = Create Strings as file list: "files", .directory$ + "/*"
    .file_count = Get number of strings
    for .index to .file_count
        .name$ = Get string: .index
        deleteFile: .directory$ + "/" + .name$
    endfor
    removeObject: .names_id
    deleteFile: .directory$
endproc

# Read the objects of one format into .ids#, and append them to output_ids#.
procedure read_output: .format$, .name$
    Read from file: output_stem$ + "." + .format$
    if numberOfSelected () = 1
        Rename: .name$
    endif
    .ids# = selected# ()
    nocheck plusObject: output_ids#
    output_ids# = selected# ()
endproc

output_ids# = zero# (0)
