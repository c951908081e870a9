form TextGrid: To VocalTract at time
    real Time_(s) 0.5
    natural Sections 40
    comment Tier and Alphabet are detected if empty. Speaker is a name or a file.
    sentence Tier
    sentence Alphabet
    sentence Speaker
endform
include vtshape.praat

@run_prediction: "VocalTract,Polygon", "--time=" + string$ (time), "--sections=" + string$ (sections)
@read_output: "VocalTract", textgrid_name$ + "_" + fixed$ (time, 3)
@read_output: "Polygon", textgrid_name$ + "_" + fixed$ (time, 3)
@delete_temporary_files
selectObject: output_ids#
