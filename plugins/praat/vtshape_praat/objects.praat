form TextGrid: To vocal tract objects
    comment Tier and Alphabet are detected if empty. Speaker is a name or a file.
    sentence Tier
    sentence Alphabet
    sentence Speaker
    positive Frames_per_second 50
    boolean Closures_and_port_(TextGrid) 1
    boolean Formant 1
    boolean FormantGrid 1
    boolean Table 1
    boolean PitchTier 0
    boolean Tract_variables_(RealTiers) 0
    comment Take formants from Formant: To LPC on a VocalTractTier gives wrong ones.
    boolean VocalTractTier 1
endform
include vtshape.praat

formats$# = {"TextGrid", "Formant", "FormantGrid", "Table", "PitchTier", "RealTier", "VocalTractTier"}
is_requested# = {closures_and_port, formant, formantGrid, table, pitchTier, tract_variables, vocalTractTier}
if sum (is_requested#) = 0
    exitScript: "Select at least one output object in the form."
endif
format_list$ = ""
for index to size (is_requested#)
    format_list$ += if is_requested# [index] then formats$# [index] + "," else "" fi
endfor

@run_prediction: format_list$, "--fps=" + string$ (frames_per_second), "--quiet"
for index to size (is_requested#)
    if is_requested# [index]
        @read_output: formats$# [index], textgrid_name$ + "_tract"
    endif
endfor
@delete_temporary_files
selectObject: output_ids#
