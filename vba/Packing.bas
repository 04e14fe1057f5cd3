Attribute VB_Name = "Packing"
' Packs the arguments of a cell function as datasmart_xl/hosts/excel/wire.py reads them.
Option Explicit
Option Private Module

Private Const LARGEST_UNTRIMMED As Long = 50000
Private Const FEWEST_KEPT As Long = 200
Private Const MOST_KEPT As Long = 3000000
Private Const SLOTS As Long = 8

Private keptCells(0 To SLOTS - 1) As Variant
Private keptTicket(0 To SLOTS - 1) As Long
Private keptSize(0 To SLOTS - 1) As Long
Private lastTicket As Long

Public Function Parcels(given As Variant) As Variant
    Dim packed() As Variant, i As Long
    ReDim packed(0 To UBound(given))
    For i = 0 To UBound(given)
        packed(i) = Parcel(given(i))
    Next i
    Parcels = packed
End Function

' Excel may call a function before the formulas that it reads, which then hold Empty, and calls it again later.
Public Function AwaitsCalculation(given As Variant) As Boolean
    Dim i As Long, c As Long, area As Range
    For i = 0 To UBound(given)
        If IsObject(given(i)) Then
            Set area = Trimmed(given(i).Areas(1))
            If MayHoldFormulas(area) Then
                For c = 1 To area.Columns.Count
                    AwaitsCalculation = HasEmptyFormula(area.Columns(c))
                    If AwaitsCalculation Then Exit Function
                Next c
            End If
        End If
    Next i
End Function

' HasFormula is Null where only some cells have one.
Private Function MayHoldFormulas(ByVal area As Range) As Boolean
    Dim answer As Variant
    answer = area.HasFormula
    If IsNull(answer) Then MayHoldFormulas = True Else MayHoldFormulas = answer
End Function

Private Function HasEmptyFormula(ByVal column As Range) As Boolean
    Dim contents As Variant, formulas As Variant, r As Long
    If Not MayHoldFormulas(column) Then Exit Function
    ' A protected sheet may hide its formulas.
    On Error GoTo hidden
    contents = AsGrid(column.Value2)
    For r = 1 To UBound(contents, 1)
        If IsEmpty(contents(r, 1)) Then
            If IsEmpty(formulas) Then formulas = AsGrid(column.Formula)
            HasEmptyFormula = (Left$(formulas(r, 1), 1) = "=")
            If HasEmptyFormula Then Exit Function
        End If
    Next r
hidden:
End Function

Private Function Parcel(Optional argument As Variant) As Variant
    Dim area As Range, contents As Variant, formats As Variant, ticket As Long
    If Not IsObject(argument) Then
        Parcel = Array(argument)
        Exit Function
    End If
    Set area = Trimmed(argument.Areas(1))
    contents = area.Value2
    formats = NumberFormats(area, contents)
    If area.CountLarge >= FEWEST_KEPT And area.CountLarge <= MOST_KEPT Then ticket = TicketFor(contents, area.Count)
    Parcel = Array(contents, area.Worksheet.Name, area.Address, argument.Areas.Count, _
        formats, area.Worksheet.Parent.Date1904, ticket)
End Function

' Drops what lies below and to the right of the used range. The top left cell stays, so results line up.
Private Function Trimmed(ByVal area As Range) As Range
    Dim used As Range, lastRow As Long, lastColumn As Long
    Set Trimmed = area
    If area.CountLarge <= LARGEST_UNTRIMMED Then Exit Function
    Set used = area.Worksheet.UsedRange
    lastRow = used.Row + used.Rows.Count - 1
    lastColumn = used.Column + used.Columns.Count - 1
    Set Trimmed = area.Resize(Clamped(lastRow - area.Row + 1, area.Rows.Count), _
        Clamped(lastColumn - area.Column + 1, area.Columns.Count))
End Function

Private Function Clamped(ByVal wanted As Long, ByVal most As Long) As Long
    Clamped = wanted
    If wanted > most Then Clamped = most
    If wanted < 1 Then Clamped = 1
End Function

' Value2 hides dates. The format of each column's third number tells them, as the first may be a header.
Private Function NumberFormats(ByVal area As Range, contents As Variant) As Variant
    Dim formats() As Variant, r As Long, c As Long, sampled As Long, seen As Long
    If Not IsArray(contents) Then
        NumberFormats = Array(area.NumberFormat)
        Exit Function
    End If
    ReDim formats(1 To UBound(contents, 2))
    For c = 1 To UBound(contents, 2)
        seen = 0
        For r = 1 To UBound(contents, 1)
            If VarType(contents(r, c)) = vbDouble Then
                sampled = r
                seen = seen + 1
                If seen = 3 Then Exit For
            End If
        Next r
        If seen > 0 Then formats(c) = area.Cells(sampled, c).NumberFormat
    Next c
    NumberFormats = formats
End Function

' A formula filled down passes the same table again and again, and comparing is far quicker than sending.
' Both sides keep the last few tables, as kept_tables.py says. `contents` is emptied if the server has it already.
Private Function TicketFor(contents As Variant, ByVal size As Long) As Long
    Dim slot As Long, total As Long
    For slot = 0 To SLOTS - 1
        If SameCells(contents, keptCells(slot)) Then
            contents = Empty
            TicketFor = keptTicket(slot)
            Exit Function
        End If
        total = total + keptSize(slot)
    Next slot
    If total + size > MOST_KEPT Then ForgetTables
    lastTicket = lastTicket + 1
    keptSize(lastTicket Mod SLOTS) = size
    keptCells(lastTicket Mod SLOTS) = contents
    keptTicket(lastTicket Mod SLOTS) = lastTicket
    TicketFor = lastTicket
End Function

Private Function SameCells(these As Variant, those As Variant) As Boolean
    Dim r As Long, c As Long
    If Not IsArray(those) Then Exit Function
    If UBound(these, 1) <> UBound(those, 1) Or UBound(these, 2) <> UBound(those, 2) Then Exit Function
    For c = 1 To UBound(these, 2)
        For r = 1 To UBound(these, 1)
            ' To VBA an empty cell equals 0 and "", and TRUE equals -1.
            If VarType(these(r, c)) <> VarType(those(r, c)) Then Exit Function
            If IsError(these(r, c)) Then Exit Function
            If these(r, c) <> those(r, c) Then Exit Function
        Next r
    Next c
    SameCells = True
End Function

Public Sub ForgetTables()
    Erase keptCells
    Erase keptSize
End Sub
