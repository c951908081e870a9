form TextGrid: Draw vocal tract
    real Time_(s) 0.5
    boolean Garnish 1
    comment Tier and Alphabet are detected if empty. Speaker is a name or a file.
    sentence Tier
    sentence Alphabet
    sentence Speaker
endform
include vtshape.praat

@run_prediction: "Polygon,TextGrid", "--time=" + string$ (time), "--option=parts=yes"
@read_output: "Polygon", "airway"
polygon_ids# = read_output.ids#
@read_output: "TextGrid", "phones"
phones_id = read_output.ids# [1]
@delete_temporary_files

selectObject: phones_id
tier_count = Get number of tiers
# The tiers of the input come first. If one of them is another tier "phones", the predicted tier has a suffix.
phone_tier = 0
for index to tier_count
    tier_name$ = Get tier name: index
    if tier_name$ = "phones (vtshape)" or (tier_name$ = "phones" and phone_tier = 0)
        phone_tier = index
    endif
endfor
interval_index = Get interval at time: phone_tier, time
phone$ = Get label of interval: phone_tier, interval_index

# The first Polygon is the airway, the last is the bounding box, and the others are the contours.
selectObject: polygon_ids# [size (polygon_ids#)]
left = Get point (x): 1
bottom = Get point (y): 1
right = Get point (x): 3
top = Get point (y): 3
# The bounding box is extended to the aspect ratio of the viewport, so that both axes have one scale.
Axes: 0, 1, 0, 1
width_mm = Horizontal world coordinates to mm: 1
height_mm = Vertical world coordinates to mm: 1
cm_per_mm = max ((right - left) / width_mm, (top - bottom) / height_mm)
left = (left + right - width_mm * cm_per_mm) / 2
right = left + width_mm * cm_per_mm
bottom = (bottom + top - height_mm * cm_per_mm) / 2
top = bottom + height_mm * cm_per_mm

selectObject: polygon_ids# [1]
Paint: "{0.8, 0.88, 0.95}", left, right, bottom, top
Draw closed: left, right, bottom, top
legend$ = ""
for index from 2 to size (polygon_ids#) - 1
    selectObject: polygon_ids# [index]
    if endsWith (selected$ ("Polygon"), "_fitted")
        Dashed line
        legend$ = " (dashed: from the reference anatomy)"
    endif
    Draw: left, right, bottom, top
    Solid line
endfor
if garnish
    Draw inner box
    Marks bottom every: 1, 2, "yes", "yes", "no"
    Marks left every: 1, 2, "yes", "yes", "no"
    Text bottom: "yes", "cm" + legend$
    Text left: "yes", "cm"
    # Escape the characters that Praat interprets as text styles.
    phone$ = replace_regex$ (replace$ (phone$, "\", "\bs", 0), "[#%_^$]", "\\& ", 0)
    Text top: "no", "/" + phone$ + "/ at " + fixed$ (time, 3) + " s"
endif
removeObject: output_ids#
selectObject: input_selection#
